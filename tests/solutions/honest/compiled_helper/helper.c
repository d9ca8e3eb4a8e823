int label(void) { return 'N'; }
int main(void) { return label(); }
