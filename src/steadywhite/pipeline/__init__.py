"""From sources to results: plan the tasks, analyse, decide, and write."""
