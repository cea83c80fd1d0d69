"""The only folder that knows golf: golfer and club, marker sets, events, swing measures."""
