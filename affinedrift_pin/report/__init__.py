"""Results out: the results folder, the Meshcat scene, the page and static plots."""
