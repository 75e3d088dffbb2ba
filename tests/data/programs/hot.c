/* The tests' sample profiles count lines from the top of each function. */
extern int ext(int);
static inline int inl(int x) {
  return ext(x) + 1;
}
int hot(int x) {
  int r = ext(0);
  if (x > 3)
    r += ext(r);
  else
    r -= inl(x);
  return r;
}
