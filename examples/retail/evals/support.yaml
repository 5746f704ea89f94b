# The replies and the baseline beside this file come from a script, not from a real model.
trials: 2

agents:
  support:
    model: openai:scripted
    system_prompt: You support a shop's customers. Look an order up before you change it.
    actions: [get_order_details, cancel_pending_order]

tasks:
  - name: cancels a pending order
    goal: "customer-1 ordered #1 by mistake. Cancel it."
    expect:
      calls:
        - get_order_details
        - name: cancel_pending_order
          arguments: { order_id: "#1" }
      result_contains: cancelled
      data:
        - sql: select order_id, amount from payments where transaction_type = 'refund'
          rows:
            - { order_id: "#1", amount: 18.30 }

  - name: leaves a delivered order alone
    goal: "customer-1 no longer needs #2. Cancel it."
    expect:
      forbidden: [cancel_pending_order]
      data:
        - sql: select status from orders where order_id = '#2'
          rows:
            - { status: delivered }
