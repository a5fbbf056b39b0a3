export { reportedStatus, reportResultOf, summaryOf, type ReportResult, type ReportSummary } from './report-result.ts';
