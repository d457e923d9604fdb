"""What people decide: verdicts, an action's controls, fixes and holds; and the webhook.

Each runs in its caller's transaction, once the caller has checked who is asking.
"""
