"""Chromium in the sandbox, driven by Playwright, and the pictures that it takes."""
