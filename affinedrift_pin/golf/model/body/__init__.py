"""The human body. It knows nothing of the club or of the game, except that its sides are called lead and trail."""
