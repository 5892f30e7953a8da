"""The study of Lu et al. 2009 on any data set: Tables 1 and 2, and Figures 3 to 7."""
