"""What people type after `/zone`, taken apart. Nothing here stores or sends anything."""
