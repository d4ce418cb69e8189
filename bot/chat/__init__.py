"""Chat, whatever the platform: the inbox, rendering and the outbox."""
