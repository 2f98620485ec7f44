<target>
  <architecture>i386:x86-64</architecture>
  <osabi>GNU/Linux</osabi>
</target>
