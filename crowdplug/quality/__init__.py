"""Agreement, worker diagnostics and review order: functions of Votes and Fit."""
