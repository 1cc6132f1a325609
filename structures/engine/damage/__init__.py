"""Where stiffness was lost and how much, from the modes of two surveys."""
