import { expect, test } from 'vitest';
import { parseEndpoint } from './endpoints.ts';

test('reads a Service and port, or URLs', () => {
  expect(parseEndpoint('nats', 'service/reeve-nats:4222')).toEqual({ service: 'reeve-nats', port: 4222 });
  expect(parseEndpoint('nats', 'tls://a:4222,tls://b:4222')).toEqual({ url: 'tls://a:4222,tls://b:4222' });
});

test.for(['', 'service/a', 'service/../a:1', 'file:///a', 'nats://user:hunter2@a:4222'])('refuses "%s"', (text) => {
  expect(() => parseEndpoint('nats', text)).toThrow(/^it must be service\/NAME:PORT, or a .* URL without credentials$/);
});

test.for(['http://127.0.0.1:8000', 'http://localhost:8000', 'https://[::1]:8000'])(
  'the console may be at %s',
  (url) => {
    expect(parseEndpoint('console', url)).toEqual({ url });
  },
);

test.for([
  'https://console.example',
  'http://127.0.0.1.example:8000',
  'http://localhost@console.example',
  'http://localhost,http://console.example',
  'nats://localhost:4222',
])('the console may not be at %s', (url) => {
  expect(() => parseEndpoint('console', url)).toThrow('on loopback');
});
