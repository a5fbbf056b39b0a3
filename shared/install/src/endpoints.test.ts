import { expect, test } from 'vitest';
import { parseEndpoint } from './endpoints.ts';

test('reads a Service and port, or URLs', () => {
  expect(parseEndpoint('service/reeve-nats:4222')).toEqual({ service: 'reeve-nats', port: 4222 });
  expect(parseEndpoint('tls://a:4222,tls://b:4222')).toEqual({ url: 'tls://a:4222,tls://b:4222' });
});

test.for(['', 'service/a', 'service/../a:1', 'file:///a', 'nats://user:hunter2@a:4222'])('refuses "%s"', (text) => {
  expect(() => parseEndpoint(text)).toThrow(/^it must be service\/NAME:PORT, or a .* URL without credentials$/);
});
