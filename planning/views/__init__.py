"""Pages for plans, their projects, and the policy behind them."""
