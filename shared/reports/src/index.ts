export { digestOf, isSameContents, revise, type Contents, type Entry, type Revision } from './contents.ts';
export {
  buildReport,
  canBeReported,
  contentsOf,
  isOwnerless,
  LaterReportError,
  PROVENANCE_ANNOTATION,
  provenanceOf,
  REPORT_LABELS,
  reportRefOf,
  scopeOf,
  subjectOf,
  type Provenance,
  type Subject,
} from './policy-report.ts';
export {
  findingOf,
  findingSchema,
  isWorthReporting,
  keyOf,
  keyOfRule,
  policyNameOf,
  reportedStatus,
  reportResultOf,
  summaryOf,
  type Finding,
  type ReportResult,
  type ReportSummary,
} from './report-result.ts';
export { repeatedFindingOf } from './repeated-finding.ts';
export { Tally, type TallyRow } from './tally.ts';
