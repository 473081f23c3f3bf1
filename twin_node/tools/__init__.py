"""What is run now and then: replay, commissioning, the program check, training and the demo."""
