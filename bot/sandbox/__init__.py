"""A stand-in Slack and a simulated city, for the demo and the tests."""
