"""What every stage needs: threads, memory, the device, progress and argument checks."""
