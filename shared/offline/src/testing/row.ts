/** One checked result. */
export interface Row {
  policy: string;
  rule: string;
  /** `apiVersion/Kind/namespace/name`, or the file of a JSON payload. */
  resource: string;
  passed: boolean;
  /** `Ok`, `Excluded`, `Want pass, got fail`, `Resource diff`, `Resource error`, `Not found` or `Invalid Policy`. */
  reason: string;
  message: string;
  /** From the expected resource to the actual one. */
  diff?: string;
  /** Why this row checks less than it seems to. In strict mode the row fails. */
  doubt?: string;
}

export type Judgement = Omit<Row, 'policy' | 'rule' | 'resource'>;
