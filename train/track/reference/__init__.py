"""An autograd engine and four translators, on NumPy alone, in twelve stages."""
