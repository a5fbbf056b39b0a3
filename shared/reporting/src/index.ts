export { matchFingerprintOf } from './match-fingerprint.ts';
export { decodeBatch, LaterBatchError, type Notice, type PolicyVersion, type SentFinding } from './notice.ts';
export { ResultSender } from './result-sender.ts';
export {
  SCAN_REQUESTS,
  scanProgressSchema,
  scanProgressSubject,
  scanRequestSchema,
  type ScanProgress,
  type ScanRequest,
} from './scan-messages.ts';
export { reportingSettings, reportingTypeOf, type ReportingSettings } from './settings.ts';
export {
  NOTICE_LANES,
  NoticeStream,
  parcelsOf,
  REPORT_SHARDS,
  REPORTS_STREAM,
  reportShardOf,
  type NoticeLane,
} from './stream.ts';
export { isScanned, reportedPolicyOf, scannableKinds } from './scope.ts';
