library(knockoff)

sdp <- function(correlation) function() create.solve_sdp(correlation)
