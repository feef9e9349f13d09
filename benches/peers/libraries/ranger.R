# Measures ranger by the steps of timing.py, on the files that ranger.py wrote in the current folder.
# Prints the figures as JSON.

library(ranger)
job <- read.csv("settings.csv")

read_floats <- function(name) {
  path <- paste0(name, ".f32")
  readBin(path, "numeric", n = file.size(path) / 4, size = 4)
}
as_matrix <- function(values, n_features) {
  matrix(values, ncol = n_features, dimnames = list(NULL, paste0("x", seq_len(n_features))))
}
as_target <- function(values) if (job$is_classification) factor(values) else values

fit <- function(x, y, features_per_split) {
  ranger(
    x = x, y = y, num.trees = job$n_trees, mtry = features_per_split, min.node.size = 1,
    oob.error = FALSE, num.threads = job$threads, verbose = FALSE,
    seed = job$seed + 1 # 0 would mean no seed.
  )
}
answer <- function(model, x, threads = job$threads) {
  predict(model, x, num.threads = threads, verbose = FALSE)$predictions
}

# R evaluates `call` when it is first used.
seconds <- function(call) {
  start <- Sys.time()
  force(call)
  as.numeric(Sys.time() - start, units = "secs")
}
repeat_calls <- function(call, most, budget, times = c()) {
  while (length(times) < most && sum(times) < budget) times <- c(times, seconds(call(length(times))))
  times
}
status_bytes <- function(field) {
  1024 * as.numeric(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE)))
}

x <- as_matrix(read_floats("x_train"), job$n_features)
y <- as_target(read_floats("y_train"))
batch <- as_matrix(read_floats("x_test"), job$n_features)

tiny <- as_matrix(runif(400), 4)
invisible(answer(fit(tiny, as_target(round(tiny[, 1])), 2), tiny))
invisible(gc())

has_proc <- file.access("/proc/self/clear_refs", mode = 2) == 0
if (has_proc) {
  cat("5", file = "/proc/self/clear_refs")
  before <- status_bytes("VmRSS")
}
fit_times <- seconds(model <- fit(x, y, job$features_per_split))
memory <- if (has_proc) sprintf("%.0f", status_bytes("VmHWM") - before) else "null"
fit_times <- repeat_calls(
  function(call) fit(x, y, job$features_per_split), job$repeats, job$fit_budget, fit_times
)

first_call <- seconds(predicted <- answer(model, batch))
later_calls <- repeat_calls(function(call) answer(model, batch), job$repeats, job$predict_budget)
if (is.factor(predicted)) predicted <- as.numeric(as.character(predicted))
writeBin(predicted, "predicted.f64")

rows <- lapply(seq_len(min(10, nrow(batch))), function(row) batch[row, , drop = FALSE])
one_row <- min(sapply(unique(c(1, job$threads)), function(threads) {
  predict_row <- function(call) answer(model, rows[[call %% length(rows) + 1]], threads)
  median(repeat_calls(predict_row, job$one_row_calls, job$predict_budget / 2))
}))

cat(sprintf(
  '{"version": "%s", "fit": [%s], "predict": [%s], "one_row": %g, "memory_bytes": %s, "model_bytes": %.0f}',
  packageVersion("ranger"), toString(fit_times), toString(c(first_call, later_calls)), one_row,
  memory, length(serialize(model$forest, NULL, xdr = FALSE))
))
