"""The digital twin: a library of damage states, and trees that tell from sensors which one holds."""
