/* Stands in for the CUDA driver of a machine whose GPU is sm_86. */
int cuInit(unsigned flags) { return flags != 0; }

int cuDeviceGet(int *device, int ordinal) {
  *device = ordinal;
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  *value = attribute == 75 ? 8 : 6;
  return device != 0 || (attribute != 75 && attribute != 76);
}
