"""What the experiment scripts share. Start with harness.py."""
