"""What the command line does without the running bot: decide, replay, export and doctor."""
