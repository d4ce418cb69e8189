"""GitHub, GitLab and Gitea, behind one protocol. It knows nothing of teams."""
