"""The long range: how pipes age, how long each has left, and how many failures are coming."""
