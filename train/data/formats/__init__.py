"""From the bytes of a user's file to pairs of sentences."""
