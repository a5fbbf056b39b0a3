import type { ReviewContext, RuleInput, RuleResult } from '@reeve/engine';
import type { SecretValues } from '@reeve/lookups';
import type { ResultFeed } from '../results/result-feed.ts';

/** One request before the rules. */
export interface Hearing extends ReviewContext {
  input: RuleInput;
  dryRun: boolean;
  /** Those that the lookups have read. */
  secrets: SecretValues;
  feed: Pick<ResultFeed, 'publish'>;
  /** Is shown every result before the answer is given, those that only audit too. */
  witness?: (results: readonly RuleResult[]) => void;
}

/** Whoever asked may have no right to a Secret that a rule looked up. */
export function redacted(results: readonly RuleResult[], { secrets }: Hearing): readonly RuleResult[] {
  return secrets.isEmpty ? results : results.map((each) => secrets.redactVerdict(each));
}
