// The build serves uPlot as uplot.js. This gives that name the package's types.
import uPlot from "uplot";
export default uPlot;
