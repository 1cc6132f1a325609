"""The numerical side of planning: arrays and frames in, a programme of work out, no Django."""
