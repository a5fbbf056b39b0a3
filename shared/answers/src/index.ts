export {
  tallyOf,
  type AnsweredConstraint,
  type AnsweredDenial,
  type AnsweredFinding,
  type AnsweredStep,
  type CheckAnswer,
  type CheckedObject,
  type DenialsAnswer,
  type ExplainAnswer,
  type QueryAnswer,
  type RemediationAnswer,
  type StatusAnswer,
} from './answers.ts';
export { AnswerError, AnswersClient, sendingTo, type Send } from './client.ts';
export {
  checkQuestion,
  denialsQuestion,
  explainQuestion,
  MAX_BODY_MIB,
  MAX_MANIFEST_OBJECTS,
  parseLabels,
  queryQuestion,
  remediationQuestion,
  type CheckQuestion,
  type ExplainQuestion,
  type QueryQuestion,
  type RemediationQuestion,
} from './questions.ts';
export { describeFinding, describeOrigin } from './wording.ts';
