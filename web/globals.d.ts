// The types that many modules name in their JSDoc comments, so that none has to import them.
type Axis = import("./charts/axis.js").Axis;
type Capture = import("./views/frame/capture.js").Capture;
type Child = import("./lib/dom.js").Child;
type Column = import("./widgets/table.js").Column;
type FrameLog = import("./data/frame-log.js").FrameLog;
type Job = import("./data/jobs.js").Job;
type Json = import("./data/http.js").Json;
type Live = import("./data/live/live.js").Live;
type Metric = import("./data/metrics.js").Metric;
type ProcessContext = import("./views/process/view.js").ProcessContext;
type Source = import("./data/source.js").Source;
type Stack = import("./data/stacks.js").Stack;
type StackFrame = import("./data/stacks.js").StackFrame;
type Timeline = import("./data/timeline.js").Timeline;
type Unit = import("./lib/format.js").Unit;
type UPlot = import("uplot");
