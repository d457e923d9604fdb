"""The running process: workers, schedule, HTTP, logs and health."""
