/** Call the API. Rejects with a message that is fit to show. */
export async function api(method, path, body) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const response = await fetch(`/api/${path}`, {
    method,
    headers: isJson ? { 'Content-Type': 'application/json' } : {},
    body: isJson ? JSON.stringify(body) : body,
  });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.error ?? 'Something went wrong. Try again.');
}
