"""The git source: reads commits of a team's repository and installs its skills."""
