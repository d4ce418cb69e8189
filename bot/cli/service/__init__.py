"""`service`: `up` or `worker` in the background, under systemd or launchd."""
