"""A zone through time. Whatever happens is recorded as a fact, and then `reconsider` runs."""
