"""The methods that choose among others, or blend them."""
