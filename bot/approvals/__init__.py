"""What people decide: verdicts, an action's controls, fixes and holds.

Each runs in the caller's transaction, except placing a hold, which commits by itself.
"""
