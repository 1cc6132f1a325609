"""From a job's Inputs to an engine's Outcome. Engines take seconds to import, so each waits until it runs."""
