---
# MemProfSummary:
#   Total contexts: 3
#   Total cold contexts: 0
#   Total hot contexts: 0
#   Maximum cold context total size: 0
#   Maximum warm context total size: 4096
#   Maximum hot context total size: 0
---
HeapProfileRecords:
  - GUID:            0x342bf10f4c56a8b1
    AllocSites:
      - Callstack:
          - { Function: 0x553249c4a25d446c, LineOffset: 0, Column: 55, IsInlineFrame: true }
          - { Function: 0x342bf10f4c56a8b1, LineOffset: 2, Column: 16, IsInlineFrame: false }
          - { Function: 0xb6bcb93abade248b, LineOffset: 2, Column: 9, IsInlineFrame: true }
          - { Function: 0x40398a820bab78f7, LineOffset: 2, Column: 16, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 2, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalSize:       4096
          TotalLifetime:   1
          TotalLifetimeAccessDensity: 0
      - Callstack:
          - { Function: 0x553249c4a25d446c, LineOffset: 0, Column: 55, IsInlineFrame: true }
          - { Function: 0x342bf10f4c56a8b1, LineOffset: 2, Column: 16, IsInlineFrame: false }
          - { Function: 0xe2ee2e8c58630c3a, LineOffset: 4, Column: 26, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 3, Column: 2, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      3
          TotalSize:       96
          TotalLifetime:   0
          TotalLifetimeAccessDensity: 936000
    CallSites:
      - Frames:
          - { Function: 0x553249c4a25d446c, LineOffset: 0, Column: 55, IsInlineFrame: true }
          - { Function: 0x342bf10f4c56a8b1, LineOffset: 2, Column: 16, IsInlineFrame: false }
  - GUID:            0x653b765fda143ef1
    AllocSites:
      - Callstack:
          - { Function: 0x653b765fda143ef1, LineOffset: 2, Column: 45, IsInlineFrame: false }
          - { Function: 0x653b765fda143ef1, LineOffset: 2, Column: 25, IsInlineFrame: false }
          - { Function: 0x653b765fda143ef1, LineOffset: 2, Column: 25, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 4, Column: 9, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalSize:       8
          TotalLifetime:   0
          TotalLifetimeAccessDensity: 0
    CallSites:
      - Frames:
          - { Function: 0x653b765fda143ef1, LineOffset: 2, Column: 25, IsInlineFrame: false }
  - GUID:            0x40398a820bab78f7
    CallSites:
      - Frames:
          - { Function: 0xb6bcb93abade248b, LineOffset: 2, Column: 9, IsInlineFrame: true }
          - { Function: 0x40398a820bab78f7, LineOffset: 2, Column: 16, IsInlineFrame: false }
  - GUID:            0xdb956436e78dd5fa
    CallSites:
      - Frames:
          - { Function: 0xdb956436e78dd5fa, LineOffset: 2, Column: 15, IsInlineFrame: false }
      - Frames:
          - { Function: 0xdb956436e78dd5fa, LineOffset: 3, Column: 2, IsInlineFrame: false }
      - Frames:
          - { Function: 0xdb956436e78dd5fa, LineOffset: 4, Column: 9, IsInlineFrame: false }
  - GUID:            0xe2ee2e8c58630c3a
    CallSites:
      - Frames:
          - { Function: 0xe2ee2e8c58630c3a, LineOffset: 4, Column: 26, IsInlineFrame: false }
  - GUID:            0xb6bcb93abade248b
    CallSites:
      - Frames:
          - { Function: 0xb6bcb93abade248b, LineOffset: 2, Column: 9, IsInlineFrame: true }
          - { Function: 0x40398a820bab78f7, LineOffset: 2, Column: 16, IsInlineFrame: false }
  - GUID:            0x553249c4a25d446c
    AllocSites:
      - Callstack:
          - { Function: 0x553249c4a25d446c, LineOffset: 0, Column: 55, IsInlineFrame: true }
          - { Function: 0x342bf10f4c56a8b1, LineOffset: 2, Column: 16, IsInlineFrame: false }
          - { Function: 0xb6bcb93abade248b, LineOffset: 2, Column: 9, IsInlineFrame: true }
          - { Function: 0x40398a820bab78f7, LineOffset: 2, Column: 16, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 2, Column: 15, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      1
          TotalSize:       4096
          TotalLifetime:   1
          TotalLifetimeAccessDensity: 0
      - Callstack:
          - { Function: 0x553249c4a25d446c, LineOffset: 0, Column: 55, IsInlineFrame: true }
          - { Function: 0x342bf10f4c56a8b1, LineOffset: 2, Column: 16, IsInlineFrame: false }
          - { Function: 0xe2ee2e8c58630c3a, LineOffset: 4, Column: 26, IsInlineFrame: false }
          - { Function: 0xdb956436e78dd5fa, LineOffset: 3, Column: 2, IsInlineFrame: false }
        MemInfoBlock:
          AllocCount:      3
          TotalSize:       96
          TotalLifetime:   0
          TotalLifetimeAccessDensity: 936000
...
