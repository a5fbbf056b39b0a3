import type { AdmissionRequest } from '@reeve/api';
import { boundedSeries, type BoundMetric, type Metrics, type Series } from '@reeve/runtime';
import type { Endpoint } from '@reeve/webhooks';

export type ReviewMeter = (request: AdmissionRequest, allowed: boolean, seconds: number) => void;

type RequestLabel =
  'resource_kind' | 'resource_namespace' | 'resource_request_operation' | 'request_allowed' | 'request_webhook';

const MAX_REMEMBERED = 20_000;

/** Counts and times reviews, by path as Reeve does and by resource as Kyverno does. */
export class ReviewMeters {
  readonly #answers: BoundMetric<'path' | 'answer'>;
  readonly #seconds: BoundMetric<'path'>;
  readonly #byResource: BoundMetric<RequestLabel>[];
  readonly #remembered = new Map<string, Series[]>();

  constructor(metrics: Metrics) {
    this.#answers = metrics.boundCounter('webhook_reviews_total', 'AdmissionReviews, by path and answer', [
      'path',
      'answer',
    ]);
    this.#seconds = metrics.boundHistogram('webhook_review_seconds', 'How long a review took to answer', ['path']);
    this.#byResource = [
      metrics.boundCounter('admission_requests_total', 'AdmissionReviews that were answered', [
        'resource_kind',
        'resource_namespace',
        'resource_request_operation',
        'request_allowed',
        'request_webhook',
      ]),
      metrics.boundHistogram('admission_review_duration_seconds', 'How long those took', [
        'resource_kind',
        'resource_namespace',
        'resource_request_operation',
        'request_allowed',
        'request_webhook',
      ]),
    ];
  }

  of(endpoint: Endpoint): ReviewMeter {
    return (request, allowed, seconds) => {
      const key = `${endpoint.label} ${allowed} ${request.operation} ${request.kind.kind} ${request.namespace}`;
      for (const series of this.#remembered.get(key) ?? this.#bind(key, endpoint, request, allowed))
        series.observe(seconds);
    };
  }

  countFailure(endpoint: Endpoint | undefined, answer: 'error' | 'malformed'): void {
    this.#answers.bind({ path: endpoint?.label ?? 'other', answer }).count++;
  }

  #bind(key: string, { label: path, mutating }: Endpoint, request: AdmissionRequest, allowed: boolean): Series[] {
    const labels = {
      resource_kind: request.kind.kind,
      resource_namespace: request.namespace ?? '',
      resource_request_operation: request.operation.toLowerCase(),
      request_allowed: String(allowed),
      request_webhook: `${mutating ? 'Mutating' : 'Validating'}WebhookConfiguration`,
    };
    const series = [
      this.#answers.bind({ path, answer: allowed ? 'allowed' : 'denied' }),
      this.#seconds.bind({ path }),
      ...this.#byResource.map((metric) => boundedSeries(metric, labels)),
    ];
    if (this.#remembered.size >= MAX_REMEMBERED) this.#remembered.clear();
    this.#remembered.set(key, series);
    return series;
  }
}
