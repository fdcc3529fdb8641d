# The R side of r.py. A file holds doubles: the number of dimensions, the shape, the values.
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[3]

read_array <- function(name) {
  path <- file.path(folder, name)
  numbers <- readBin(path, "double", file.size(path) / 8)
  header <- seq_len(numbers[1] + 1)
  if (numbers[1] == 1) numbers[-header] else array(numbers[-header], numbers[header][-1])
}

suppressMessages(source(arguments[1]))
job <- do.call(arguments[2], sapply(list.files(folder), read_array, simplify = FALSE))

answer <- job()
times <- c()
# A job that only returns its answer would take minutes to fill the time.
while (sum(times) < as.numeric(arguments[4]) && length(times) < 1000) {
  start <- Sys.time()
  answer <- job()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}

answer <- if (is.null(dim(answer))) as.array(answer) else as.matrix(answer)
result <- c(median(times), length(dim(answer)), dim(answer), answer)
writeBin(as.double(result), file.path(folder, ".result"))
