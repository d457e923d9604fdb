"""From a message in Slack to its answer."""
