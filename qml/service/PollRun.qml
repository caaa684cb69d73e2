import QtQuick

// One run of `widget-poll`, which prints the status and then stays to send the toasts that it calls for.
Command {
  id: root

  property bool isReading: false // it has not printed its status yet

  signal answered(string output, int exitCode, string failure)
  signal notified(bool wantsRetry, string fault, real dueInSec) // `dueInSec` is NaN if nothing is due

  function poll(args) {
    isReading = true
    start("widget-poll", args)
  }

  // A run that has printed is left to finish: killed between a send and its record, it would repeat a toast.
  function abandon() {
    if (!isReading) return
    isReading = false
    stop()
  }

  function answer(output, exitCode, failure) {
    if (!isReading) return
    isReading = false
    answered(output, exitCode, failure)
  }

  // `hermes --version`, where it must be run, has 15 s. A slow notification service has 20.
  deadlineSec: isReading ? 20 : 45

  onPrinted: output => { if (output.includes("\n")) answer(output.split("\n")[0], 0, "") }
  onFinished: (output, exitCode, failure) => {
    answer(output, exitCode, failure)
    notified(exitCode === 75, [0, 75].includes(exitCode) ? complaint : "", parseFloat(output.split("\n")[1]))
  }
}
