"""From an autograd engine to an assistant, on NumPy alone, in seventeen stages."""
