"""What people type to the bot, taken apart. Nothing here stores or sends anything."""
